package io.cameliceberg.internal.format.csv;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.BodyFault;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.testing.Damage;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Warnings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Writes random tables as CSV in random dialects, and loads them back, whole or damaged. */
class RandomCsvTest extends LakeTest {
    private static final List<String> PIECES =
            List.of("a", "Zoë", "😀", " ", ",", ";", "\t", "|", "\"", "\n", "\r\n", "\r", "#", "\\", "7", "'");
    private static final BodyOptions OPTIONS =
            new BodyOptions(BodyOptions.Format.CSV, BodyOptions.Csv.DEFAULTS, Path.of(""));

    private final AutoCloseable silence = Warnings.silence();

    @AfterEach
    void logAgain() throws Exception {
        silence.close();
    }

    /** A table whose first column is its key, and one way to save it. */
    private static final class Sample {
        final List<String> rows = new ArrayList<>();
        final byte[] file;

        private final Random random;
        private final String delimiter;
        private final String lineEnd;
        private final String space;
        private final boolean quotesAll;
        private final boolean endsInDelimiter;
        private final StringBuilder text = new StringBuilder();

        Sample(Random random, int rowCount) {
            this.random = random;
            this.delimiter = pick(List.of(",", ";", "\t", "|"));
            this.lineEnd = pick(List.of("\n", "\r\n", "\r"));
            this.space = pick(List.of("", "", " "));
            this.quotesAll = random.nextInt(4) == 0;
            this.endsInDelimiter = random.nextInt(4) == 0;
            int[] types = random.ints(2 + random.nextInt(5), 0, 5).toArray();
            types[0] = 0;
            String padding = pick(List.of("", delimiter.repeat(types.length - 1)));
            text.append(pick(List.of("", "", "sep=" + delimiter + lineEnd)));
            text.append(pick(List.of("", "", "Report" + padding + lineEnd + padding + lineEnd)));
            addLine(IntStream.range(0, types.length).mapToObj(i -> "c" + i).toList());
            for (int i = 0; i < rowCount; i++) {
                addRow(types);
                text.append(random.nextInt(10) == 0 ? padding + lineEnd : "");
            }
            text.setLength(text.length() - (random.nextBoolean() ? lineEnd.length() : 0));
            this.file = random.nextInt(5) == 0
                    ? ("\uFEFF" + text).getBytes(UTF_16LE)
                    : (pick(List.of("", "\uFEFF")) + text).getBytes(UTF_8);
        }

        private String pick(List<String> choices) {
            return choices.get(random.nextInt(choices.size()));
        }

        private void addRow(int[] types) {
            List<String> cells = new ArrayList<>();
            StringJoiner row = new StringJoiner(", ", "{", "}");
            for (int i = 0; i < types.length; i++) {
                String cell = i > 0 && random.nextInt(6) == 0 ? null : value(types[i]);
                cells.add(cell);
                if (cell != null) {
                    row.add("c" + i + "=" + cell);
                }
            }
            rows.add(row.toString());
            addLine(cells);
        }

        private String value(int type) {
            return switch (type) {
                case 0 -> String.valueOf(random.nextLong() >> random.nextInt(64));
                case 1 -> LocalDate.ofEpochDay(random.nextInt(30_000)).toString();
                case 2 -> String.valueOf(random.nextBoolean());
                default -> {
                    StringBuilder pieces = new StringBuilder();
                    random.ints(random.nextInt(5), 0, PIECES.size()).forEach(i -> pieces.append(PIECES.get(i)));
                    // The letter keeps the column text.
                    yield pieces.insert(random.nextBoolean() ? 0 : pieces.length(), 'x')
                            .toString();
                }
            };
        }

        private void addLine(List<String> cells) {
            StringJoiner line = new StringJoiner(space + delimiter + space, "", endsInDelimiter ? delimiter : "");
            for (String cell : cells) {
                boolean needsQuotes = cell != null
                        && (quotesAll
                                || cell.contains(delimiter)
                                || !cell.equals(cell.strip())
                                || cell.matches("(?s)\".*|.*[\r\n].*"));
                line.add(cell == null ? "" : needsQuotes ? '"' + cell.replace("\"", "\"\"") + '"' : cell);
            }
            text.append(line).append(lineEnd);
        }
    }

    /** Each good row as the table would show it, and each bad one as its code. */
    private static List<String> read(byte[] file) throws IOException {
        List<String> rows = new ArrayList<>();
        try (BodyReader reader = new BodyReader(new ReadLimits(4096, 8), body -> body, null)) {
            reader.readAs(OPTIONS);
            reader.open(new ByteArrayInputStream(file));
            for (Row row = reader.next(); row != null; row = reader.next()) {
                RowFault fault = row.fault();
                rows.add(
                        fault == null ? show(row.copy().tokens()) : fault.code().name());
            }
        }
        return rows;
    }

    private static String show(Tokens tokens) {
        StringJoiner row = new StringJoiner(", ", "{", "}");
        for (int name = 1; name < tokens.next(Tokens.ROOT); name += 2) {
            if (tokens.kind(name + 1) != Kind.NULL) {
                row.add(tokens.text(name) + "=" + tokens.text(name + 1));
            }
        }
        return row.toString();
    }

    @Test
    void loadsEachTableBack() {
        for (int seed = 0; seed < 25; seed++) {
            Random random = new Random(seed);
            Sample sample = new Sample(random, 1 + random.nextInt(200));

            lake.write("iceberg:ns.t" + seed + "?autoCreate=true&format=csv", sample.file);

            assertThat(lake.rows("ns.t" + seed)).as("seed %d", seed).isEqualTo(sample.rows);
        }
    }

    /** Short files give the least evidence of their dialect, and long ones cross the ends of the buffers. */
    @Test
    void readsEveryCellOfManyMoreTables() {
        for (int seed = 0; seed < 3000; seed++) {
            Random random = new Random(seed);
            Sample sample = new Sample(random, seed % 500 == 0 ? 12_000 : random.nextInt(6));

            assertThat(sample)
                    .as("seed %d", seed)
                    .satisfies(it -> assertThat(read(it.file)).isEqualTo(it.rows));
        }
    }

    @Test
    void answersDamageWithRowsOrACodedFault() throws IOException {
        int refused = 0;
        int badRows = 0;
        for (int seed = 0; seed < 5000; seed++) {
            Random random = new Random(seed);
            byte[] damaged = Damage.of(new Sample(random, random.nextInt(8)).file, random);
            try {
                badRows += read(damaged).contains("INVALID_ROW") ? 1 : 0;
            } catch (BodyFault fault) {
                assertThat(fault.code()).as("seed %d", seed).isIn(ErrorCode.INVALID_ROW, ErrorCode.TYPE_MISMATCH);
                refused++;
            }
        }

        assertThat(refused).isGreaterThan(100);
        assertThat(badRows).isGreaterThan(100);
    }
}
