package io.cameliceberg.internal.offsets;

import io.cameliceberg.internal.commit.OffsetUpdate;
import io.cameliceberg.internal.commit.ValidThrough;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@link ValidThrough} calls a source: a consumer group with one of its topics.
 *
 * @param topic a name, or {@link #PATTERN} and a pattern
 */
public record GroupSource(String group, String clusterId, String topic) {
    /** No topic's name has a colon. */
    public static final String PATTERN = "pattern:";

    /** The reverse of {@link #name}, or null for a name of another form. */
    static @Nullable GroupSource parse(String name) {
        try {
            List<String> parts = Stream.of(name.split("\\.", -1))
                    .map(part -> URLDecoder.decode(part, StandardCharsets.UTF_8))
                    .toList();
            return parts.size() == 3 ? new GroupSource(parts.get(0), parts.get(1), parts.get(2)) : null;
        } catch (IllegalArgumentException badEscape) {
            return null;
        }
    }

    /** As in the name of its table property. */
    String name() {
        return Stream.of(group, clusterId, topic).map(OffsetUpdate::escape).collect(Collectors.joining("."));
    }

    boolean isPattern() {
        return topic.startsWith(PATTERN);
    }
}
