package io.cameliceberg.internal.syntax;

import static io.cameliceberg.internal.syntax.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.syntax.Renames.Rename;
import java.util.List;
import org.junit.jupiter.api.Test;

class RenamesTest {
    @Test
    void readsPathsAndNewNames() {
        assertThat(Renames.parse("who.`home town` AS town, ID as `order id`, as as as2")
                        .all())
                .containsExactly(
                        new Rename(List.of("ID"), "order id"),
                        new Rename(List.of("as"), "as2"),
                        new Rename(List.of("who", "home town"), "town"));
        assertThat(Renames.parse(" ").isEmpty()).isTrue();
    }

    @Test
    void aRenamedParentGoesByEitherName() {
        assertThat(Renames.parse("person.city as town, who as person, who.tel as phone")
                        .all())
                .map(Rename::toString)
                .containsExactly("who as person", "who.city as town", "who.tel as phone");
    }

    @Test
    void swapsNamesAndTellsLetterCasesApart() {
        assertThat(Renames.parse("a as b, b as a, id as small, ID as large").all())
                .hasSize(4);
    }

    @Test
    void refusesBadAndContradictoryEntries() {
        assertRefusal(() -> Renames.parse("a b")).contains("rename=a b", "expected 'as' (backticks quote any name)");
        assertRefusal(() -> Renames.parse("a as b,")).contains("expected a name");
        assertRefusal(() -> Renames.parse("who.city as who.town")).contains("keeps its level");
        assertRefusal(() -> Renames.parse("a as b, a as c")).contains("a is renamed twice");
        assertRefusal(() -> Renames.parse("o as p, o.a as x, p.b as X"))
                .contains("o.a as x and o.b as X give two fields one name");
    }
}
