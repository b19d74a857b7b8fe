package io.cameliceberg.engines;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

final class Rows {
    static final ObjectMapper JSON = new ObjectMapper();

    private Rows() {}

    /** Reads objects that follow one another. */
    static List<JsonNode> parse(String text) {
        try (MappingIterator<JsonNode> rows = JSON.readerFor(JsonNode.class).readValues(text)) {
            return rows.readAll();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
