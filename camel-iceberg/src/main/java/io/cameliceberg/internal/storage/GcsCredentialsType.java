package io.cameliceberg.internal.storage;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.util.Arrays;
import java.util.Locale;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/** The kinds of credential file that Google issues, by their field {@code type}. It needs no SDK. */
public enum GcsCredentialsType {
    SERVICE_ACCOUNT,
    AUTHORIZED_USER,
    IMPERSONATED_SERVICE_ACCOUNT,
    EXTERNAL_ACCOUNT;

    /** Null if the text is not such a file. */
    public static @Nullable GcsCredentialsType of(String json) {
        try {
            String type = JsonUtil.mapper().readTree(json).path("type").asText();
            return Arrays.stream(values())
                    .filter(known -> known.toString().equals(type))
                    .findFirst()
                    .orElse(null);
        } catch (JsonProcessingException notJson) {
            return null;
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
