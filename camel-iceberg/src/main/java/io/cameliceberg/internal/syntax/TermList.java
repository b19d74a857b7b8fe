package io.cameliceberg.internal.syntax;

import java.util.List;
import java.util.stream.Stream;

/** What partition specs and sort orders share: entries between commas, with or without outer parentheses. */
final class TermList {
    private TermList() {}

    /** Reads the whole text, and runs {@code entry} with the lexer at the start of each entry. */
    static void read(Lexer lexer, Runnable entry) {
        boolean enclosed = lexer.accept("(");
        if (enclosed ? !lexer.at(")") : !lexer.atEnd()) {
            do {
                entry.run();
            } while (lexer.accept(","));
        }
        if (enclosed && !lexer.accept(")")) {
            throw lexer.expected("',' or ')'");
        }
        lexer.expectEnd(enclosed ? "the end" : "',' or the end");
    }

    static List<List<String>> timeSources(Stream<Term> terms) {
        return terms.filter(term -> term.kind().isTime())
                .map(Term::path)
                .distinct()
                .toList();
    }
}
