package io.cameliceberg.internal.syntax;

import static io.cameliceberg.internal.syntax.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ExclusionsTest {
    @Test
    void dropsThePathsThatOthersCover() {
        assertThat(Exclusions.parse("card.no, who.mail, Card, card.cvc, who.mail", Renames.NONE)
                        .paths())
                .containsExactly(List.of("who", "mail"), List.of("Card"));
        assertThat(Exclusions.parse("", Renames.NONE).isEmpty()).isTrue();
    }

    @Test
    void aRenamedParentGoesByEitherName() {
        assertThat(Exclusions.parse("person.mail, who.tel", Renames.parse("who as person"))
                        .paths())
                .containsExactly(List.of("who", "mail"), List.of("who", "tel"));
    }

    @Test
    void refusesBadTextAndAFieldThatIsAlsoRenamed() {
        Renames renames = Renames.parse("who.city as town");

        assertRefusal(() -> Exclusions.parse("a b", renames)).contains("exclude=a b at position 3");
        for (String text : List.of("who", "WHO.City", "who.town")) {
            assertRefusal(() -> Exclusions.parse(text, renames))
                    .contains(text + " is excluded, but rename has who.city as town");
        }
    }
}
