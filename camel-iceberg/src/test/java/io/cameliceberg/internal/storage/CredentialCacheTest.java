package io.cameliceberg.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.testing.ManualClock;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class CredentialCacheTest {
    private final ManualClock clock = ManualClock.frozen();
    private int asked;
    private boolean down;
    private Duration lifetime = Duration.ofSeconds(100);
    private final CredentialCache<Integer> value = new CredentialCache<>(this::issue, clock);

    private CredentialCache.Issued<Integer> issue() {
        asked++;
        if (down) {
            throw new IllegalStateException("down");
        }
        return new CredentialCache.Issued<>(asked, lifetime);
    }

    private int after(int seconds) {
        clock.advance(Duration.ofSeconds(seconds));
        return value.get();
    }

    @Test
    void renewsHalfwayThroughTheLifetime() {
        assertThat(new int[] {after(0), after(49), after(1), after(49)}).containsExactly(1, 1, 2, 2);
    }

    @Test
    void usesTheOldValueThroughAnOutageWithoutAskingEachTime() {
        after(0);
        down = true;

        assertThat(new int[] {after(50), after(1), after(1)}).containsOnly(1);
        assertThat(asked).isEqualTo(2);
        assertThat(after(37)).isEqualTo(1);
        assertThatThrownBy(() -> after(1)).hasMessage("down");
        assertThatThrownBy(() -> after(86_400)).hasMessage("down");

        down = false;
        assertThat(after(0)).isEqualTo(asked);
    }

    @Test
    void replacesARefusedValueOnceForAllWhoReportIt() {
        after(0);

        value.invalidate(1);
        assertThat(after(0)).isEqualTo(2);
        value.invalidate(1);
        assertThat(after(0)).isEqualTo(2);
    }

    @Test
    void renewsAValueOfUnknownLifetimeButNeverGivesItUp() {
        lifetime = null;
        assertThat(new int[] {after(0), after(3_599), after(1)}).containsExactly(1, 1, 2);

        down = true;
        assertThat(after(86_400)).isEqualTo(2);
    }
}
