package io.cameliceberg.internal.read;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.iceberg.data.Record;

/** One object on each line. */
final class JsonLines implements TextFormat {
    private final JsonGenerator json;

    JsonLines(OutputStream out) throws IOException {
        this.json = JsonValues.JSON.createGenerator(out).setRootValueSeparator(null);
    }

    @Override
    public void write(Record row) throws IOException {
        JsonValues.write(row, json);
        json.writeRaw('\n');
    }

    @Override
    public void flush() throws IOException {
        json.flush();
    }
}
