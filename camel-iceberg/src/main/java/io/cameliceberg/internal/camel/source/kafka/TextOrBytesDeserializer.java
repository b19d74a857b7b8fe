package io.cameliceberg.internal.camel.source.kafka;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of Kafka's {@link StringDeserializer}, which replaces bytes that are not UTF-8. Text is still a
 * {@code String}, and anything else stays a {@code byte[]}. Public only because Kafka loads it; not API.
 */
public final class TextOrBytesDeserializer implements Deserializer<Object> {
    /** Where the user has named an encoding, the bytes are not meant as UTF-8. */
    static void replaceStringDeserializers(Properties properties) {
        for (String option : List.of("key.deserializer", "value.deserializer")) {
            Object given = properties.get(option);
            Object encoding = properties.getOrDefault(
                    option + ".encoding", properties.getOrDefault("deserializer.encoding", "UTF-8"));
            if ((StringDeserializer.class.equals(given)
                            || StringDeserializer.class.getName().equals(given))
                    && encoding.toString().matches("(?i)UTF-?8")) {
                properties.put(option, TextOrBytesDeserializer.class);
            }
        }
    }

    @Override
    public @Nullable Object deserialize(String topic, byte @Nullable [] bytes) {
        // A schema registry's value starts with a control character, and the rest can be valid UTF-8 by chance.
        if (bytes == null || (bytes.length > 0 && bytes[0] >= 0 && bytes[0] < '\t')) {
            return bytes;
        }
        String text = new String(bytes, StandardCharsets.UTF_8);
        boolean intact = text.indexOf('\uFFFD') < 0 || Arrays.equals(text.getBytes(StandardCharsets.UTF_8), bytes);
        return intact ? text : bytes;
    }
}
