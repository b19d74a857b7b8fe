package io.cameliceberg.internal.parquet;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A table's properties, read so that a bad one is reported by name. */
record ParquetProperty(String table, Map<String, String> values) {
    @Nullable
    String text(String key) {
        String value = values.get(key);
        return value == null ? null : value.strip();
    }

    boolean flag(String key, boolean otherwise) {
        String value = text(key);
        return value == null ? otherwise : Boolean.parseBoolean(value);
    }

    long number(String key, long otherwise, long least, long most) {
        String value = text(key);
        try {
            long number = value == null ? otherwise : Long.parseLong(value);
            if (number < least || number > most) {
                throw invalid(key, "a whole number from " + least + " to " + most);
            }
            return number;
        } catch (NumberFormatException e) {
            throw invalid(key, "a whole number");
        }
    }

    int size(String key, int otherwise) {
        return (int) number(key, otherwise, 1, Integer.MAX_VALUE);
    }

    double probability(String key, double otherwise) {
        String value = text(key);
        try {
            double number = value == null ? otherwise : Double.parseDouble(value);
            if (number > 0 && number < 1) {
                return number;
            }
            throw invalid(key, "a number between 0 and 1");
        } catch (NumberFormatException e) {
            throw invalid(key, "a number");
        }
    }

    IcebergException invalid(String key, String expected) {
        return refusal("its property " + key + " is " + values.get(key) + ", but must be " + expected);
    }

    IcebergException refusal(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot write to " + table + ": " + reason);
    }
}
