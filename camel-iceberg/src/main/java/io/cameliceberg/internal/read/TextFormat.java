package io.cameliceberg.internal.read;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.Flushable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;

/** Writes rows as UTF-8 to the stream that it was made with. */
interface TextFormat extends Flushable {
    void write(Record row) throws IOException;

    /** A line of names and a line for each row, quoted as in RFC 4180. Null is an empty cell, and empty text is quoted. */
    final class Csv implements TextFormat {
        private static final String STARTS_FORMULA = "=+-@\t\r";
        private static final Set<TypeID> KEEP_EMPTY_TEXT = Set.of(TypeID.STRING, TypeID.BINARY);

        private final OutputStream out;
        private final List<NestedField> columns;
        private final boolean escapesFormulas;
        private final String headings;
        private final StringBuilder line = new StringBuilder();

        /**
         * Readers skip a row of empty cells, and would lose a row of nulls. So one cell of such a row is {@code ""}, if
         * possible in a column that takes empty text as null.
         */
        private final int quotedNull;

        Csv(OutputStream out, StructType columns, boolean escapesFormulas) throws IOException {
            this.out = out;
            this.columns = columns.fields();
            this.escapesFormulas = escapesFormulas;
            this.quotedNull = IntStream.range(0, this.columns.size())
                    .filter(i ->
                            !KEEP_EMPTY_TEXT.contains(this.columns.get(i).type().typeId()))
                    .findFirst()
                    .orElse(0);
            for (int i = 0; i < this.columns.size(); i++) {
                line.append(i == 0 ? "" : ",");
                cell(this.columns.get(i).name(), true);
            }
            this.headings = line.toString();
            endLine();
        }

        @Override
        public void write(Record row) throws IOException {
            for (int i = 0; i < columns.size(); i++) {
                line.append(i == 0 ? "" : ",");
                Object value = PlainValues.of(row.get(i));
                if (value != null) {
                    boolean isVariant = columns.get(i).type().isVariantType();
                    // Only a text column can hold a formula. A minus or a plus in any other starts a number, a year or
                    // Base64.
                    cell(
                            isVariant ? JsonValues.json(value) : JsonValues.text(value),
                            !isVariant && value instanceof String);
                }
            }
            if (line.length() < columns.size()) {
                line.insert(quotedNull, "\"\"");
            } else if (headings.contentEquals(line) && line.charAt(0) != '"') {
                // Unquoted, the row would look like the headings of a second file.
                line.insert(columns.size() == 1 ? line.length() : line.indexOf(","), '"')
                        .insert(0, '"');
            }
            endLine();
        }

        private void cell(String value, boolean isText) {
            boolean isFormula = isText && !value.isEmpty() && STARTS_FORMULA.indexOf(value.charAt(0)) >= 0;
            String text = escapesFormulas && isFormula ? "'" + value : value;
            if (needsQuotes(text)) {
                line.append('"').append(text.replace("\"", "\"\"")).append('"');
            } else {
                line.append(text);
            }
        }

        /** Also where a reader might trim it, split it, or take it for a comment or a byte order mark. */
        private static boolean needsQuotes(String text) {
            if (text.isEmpty() || text.charAt(0) <= '#' || text.charAt(0) == '\uFEFF' || text.endsWith(" ")) {
                return true;
            }
            for (int i = 0; i < text.length(); i++) {
                char c = text.charAt(i);
                if (c < ' ' || c == ',' || c == '"' || c == ';' || c == '|') {
                    return true;
                }
            }
            return false;
        }

        private void endLine() throws IOException {
            line.append('\n');
            out.write(line.toString().getBytes(StandardCharsets.UTF_8));
            line.setLength(0);
        }

        @Override
        public void flush() throws IOException {
            out.flush();
        }
    }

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
}
