package io.cameliceberg.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.Page;
import io.cameliceberg.testing.Page.Snippet;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the manual to what {@link ManualTest} cannot see: that no snippet escapes a test, and no link is dead. */
class ManualCoverageTest {
    /** What a program prints or stores, and diagrams. */
    private static final Set<String> NOT_CODE = Set.of("text", "mermaid");

    private static final Pattern COMMAND = Pattern.compile("(\\w+=(\\S+|'[^']*') )*(mvn|\\S+/run)( .*)?");

    private static Stream<Snippet> snippets() {
        return Page.all().flatMap(page -> page.snippets().stream());
    }

    private static boolean isCommand(Snippet snippet) {
        return snippet.language().isEmpty() && COMMAND.matcher(snippet.text()).matches();
    }

    @Test
    void leavesNoSnippetWithoutATest() {
        assertThat(snippets())
                .isNotEmpty()
                .filteredOn(snippet -> !ManualTest.runs(snippet)
                        && snippet.testedBy().isEmpty()
                        && !NOT_CODE.contains(snippet.language())
                        && !isCommand(snippet))
                .as("Snippets that no test runs. CONTRIBUTING.md lists the forms that one does")
                .isEmpty();
    }

    @Test
    void namesOnlyTestsThatReadTheirPage() throws IOException {
        List<Path> sources = sources();
        assertThat(snippets().filter(snippet -> !snippet.testedBy().isEmpty()))
                .allSatisfy(snippet -> assertThat(sources)
                        .as("%s is tested by %s, which must name the page", snippet, snippet.testedBy())
                        .filteredOn(source -> source.endsWith(snippet.testedBy() + ".java"))
                        .anySatisfy(source -> assertThat(Files.readString(source)
                                        .contains(snippet.file().getFileName().toString()))
                                .isTrue()));
    }

    /** A test cannot run the build that runs it, or a benchmark. So these are held to the files that they name. */
    @Test
    void givesOnlyCommandsWhoseScriptsFilesAndTestsExist() throws IOException {
        List<Path> sources = sources();
        assertThat(snippets().filter(ManualCoverageTest::isCommand))
                .isNotEmpty()
                .allSatisfy(command -> {
                    for (String word : command.text().replaceFirst(" #.*", "").split(" +")) {
                        if (word.matches("[.\\w-]+(/[.\\w-]+)+")) {
                            assertThat(Page.ROOT.resolve(word)).exists();
                        } else if (word.matches("-Dtest=\\w+")) {
                            Path test = Path.of(word.substring("-Dtest=".length()) + ".java");
                            assertThat(sources).map(Path::getFileName).contains(test);
                        }
                    }
                });
    }

    @Test
    void hasNoDeadLink() {
        assertThat(Page.all().flatMap(page -> page.deadLinks().stream())).isEmpty();
    }

    @Test
    void explainsEveryCode() {
        assertThat(ErrorCode.values())
                .allSatisfy(code -> assertThat(Page.ROOT.resolve("src-docs/errors.md"))
                        .content()
                        .contains("| `" + code + "`"));
    }

    @Test
    void findsTheSnippetsAndDeadLinksOfAPage(@TempDir Path folder) throws IOException {
        Page page = Page.of(Files.writeString(folder.resolve("page.md"), """
                # The `read` operation, at once
                [Good](#the-read-operation-at-once), [bad](page.md#comment), [gone](gone.md) and `a[0](b)`,
                    in one paragraph.

                <!-- tested by OtherTest -->
                ```sql
                # Comment
                ```

                    one \\
                      line
                """));

        assertThat(page.deadLinks()).containsExactly("page.md: page.md#comment", "page.md: gone.md");
        assertThat(page.snippets())
                .containsExactly(
                        new Snippet(page.file(), 6, "sql", "OtherTest", "# Comment\n"),
                        new Snippet(page.file(), 10, "", "", "one line"));
    }

    /** Other tests change the build's folders meanwhile, so it does not enter those. */
    private static List<Path> sources() throws IOException {
        List<Path> sources = new ArrayList<>();
        Files.walkFileTree(Page.ROOT, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
                return folder.endsWith("target") || folder.endsWith(".git")
                        ? FileVisitResult.SKIP_SUBTREE
                        : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                sources.add(file);
                return FileVisitResult.CONTINUE;
            }
        });
        return sources;
    }
}
