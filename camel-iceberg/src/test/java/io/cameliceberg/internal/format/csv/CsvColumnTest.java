package io.cameliceberg.internal.format.csv;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.format.BodyOptions;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvColumnTest {
    private static CsvColumn columnOf(List<String> cells) {
        CsvColumn column = new CsvColumn("c", ';', BodyOptions.JSON);
        for (String cell : cells) {
            byte[] text = cell.getBytes(StandardCharsets.UTF_8);
            column.observe(text, 0, text.length);
        }
        return column;
    }

    private static String rewrite(Spelling spelling, String cell) {
        byte[] text = cell.getBytes(StandardCharsets.UTF_8);
        int length = spelling.rewrite(text, 0, text.length);
        if (length < 0) {
            return length == Spelling.AMBIGUOUS ? "ambiguous" : "unreadable";
        }
        return new String(spelling.rewritten(), 0, length, StandardCharsets.UTF_8);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            14/03/2026            ; !d/M/y        ; 03/04/2026 ; 2026-04-03
            14/03/2026            ; !d/M/y        ; 03/15/2026 ; unreadable
            14/03/2026 03/15/2026 ; !d/M/y|?M/d/y ; 03/04/2026 ; ambiguous
            1.212,5               ; !#.###,#      ; 1.212      ; 1212
            7                     ; ''            ; 1.212      ; ambiguous
            """)
    void readsACellByItsStoredSpelling(String cells, String spelling, String cell, String read) {
        CsvColumn restored = columnOf(List.of());

        restored.restoreSpelling(columnOf(List.of(cells.split(" "))).spelling());

        assertThat(restored.spelling()).isEqualTo(spelling);
        assertThat(rewrite(cell.contains("/") ? restored.dates() : restored.numbers(), cell))
                .isEqualTo(read);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"dd.MM.yyyy HH:mm", "M/d/yyyy h:mm a", "d/M/yy H:mm", "yyyy/M/d HH:mm", "EEE, d MMMM yyyy h:mma"
            })
    void readsRandomTimesAsTheJdkWritesThem(String pattern) {
        DateTimeFormatter format = DateTimeFormatter.ofPattern(pattern, Locale.ENGLISH);
        List<LocalDateTime> times = new Random(1)
                .ints(500, 0, 30 * 365 * 24 * 60)
                .mapToObj(LocalDateTime.of(2000, 1, 1, 0, 0)::plusMinutes)
                .toList();

        CsvColumn column = columnOf(times.stream().map(format::format).toList());

        assertThat(times)
                .allMatch(time -> rewrite(column.dates(), format.format(time)).equals(time.toString()));
    }

    @Test
    void rewritesAnyTextOrRefusesIt() {
        List<String> pieces = List.of(
                "0",
                "1",
                "12",
                "03",
                "212",
                "2026",
                ".",
                ",",
                "/",
                "-",
                " ",
                ":",
                "'",
                "e",
                "+",
                "T",
                "PM",
                "Mar",
                "Sept",
                "Sat",
                "\u00A0",
                "\u202F",
                "€",
                "1.3.2026 1:",
                "1".repeat(85));
        Random random = new Random(1);
        for (int i = 0; i < 50_000; i++) {
            String cell = String.join(
                    "",
                    Stream.generate(() -> pieces.get(random.nextInt(pieces.size())))
                            .limit(1 + random.nextInt(7))
                            .toList());
            CsvColumn column = columnOf(List.of(cell));

            assertThat(rewrite(column.numbers(), cell))
                    .as(cell)
                    .matches("ambiguous|unreadable|[+-]?\\d*\\.?\\d*(e[+-]?\\d+)?");
            assertThat(rewrite(column.dates(), cell))
                    .as(cell)
                    .matches("ambiguous|unreadable|\\d{4}-\\d\\d-\\d\\d(T.*)?");
        }
    }
}
