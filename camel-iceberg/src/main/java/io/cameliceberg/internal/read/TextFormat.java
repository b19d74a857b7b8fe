package io.cameliceberg.internal.read;

import java.io.Flushable;
import java.io.IOException;
import org.apache.iceberg.data.Record;

/** Writes rows as UTF-8 to the stream that it was made with. */
interface TextFormat extends Flushable {
    void write(Record row) throws IOException;
}
