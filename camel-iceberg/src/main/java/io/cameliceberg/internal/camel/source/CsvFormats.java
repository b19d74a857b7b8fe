package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.format.MalformedCsvRow;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.camel.CamelContext;
import org.apache.camel.Route;
import org.apache.camel.Service;
import org.apache.camel.dataformat.csv.CsvDataFormat;
import org.apache.camel.dataformat.csv.CsvRecordConverter;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/**
 * Camel's CSV format silently drops a cell that has no heading, or whose heading comes twice. This gives each format that
 * makes maps, and has no converter of the user's, one that marks such a row as a {@link MalformedCsvRow}, and likewise
 * a row that was read with the wrong delimiter. The maps hold what they would have held, so routes that write no table
 * see no change.
 */
public final class CsvFormats extends LifecycleStrategySupport {
    @Override
    public void onServiceAdd(CamelContext context, Service service, @Nullable Route route) {
        if (service.getClass().getName().equals("org.apache.camel.dataformat.csv.CsvDataFormat")) {
            Converter.install(service);
        }
    }

    /** Loaded only where camel-csv is present. */
    private static final class Converter implements CsvRecordConverter<Map<String, String>> {
        private static final List<Character> USUAL_DELIMITERS = List.of('\t', ';', '|', ',');

        private final char delimiter;

        private Converter(char delimiter) {
            this.delimiter = delimiter;
        }

        static void install(Service service) {
            CsvDataFormat csv = (CsvDataFormat) service;
            if (csv.getRecordConverter() == null && (csv.isUseMaps() || csv.isUseOrderedMaps())) {
                csv.setRecordConverter(new Converter(Objects.requireNonNullElse(csv.getDelimiter(), ',')));
            }
        }

        @Override
        public Map<String, String> convertRecord(CSVRecord cells) {
            Map<String, String> row = cells.toMap();
            List<String> headings = cells.getParser().getHeaderNames();
            // A single column whose heading and cell both hold another delimiter was read with the wrong one.
            if (row.size() == 1 && headings.size() == 1) {
                for (char other : USUAL_DELIMITERS) {
                    if (other != delimiter
                            && headings.get(0).indexOf(other) >= 0
                            && cells.stream().anyMatch(cell -> cell != null && cell.indexOf(other) >= 0)) {
                        return MalformedCsvRow.unsplit(row, cells.toList(), headings.get(0), other);
                    }
                }
            }
            if (row.size() == cells.size()) {
                return row;
            }
            Set<String> seen = new HashSet<>();
            for (int i = 0; i < cells.size(); i++) {
                String heading = i < headings.size() ? headings.get(i) : "";
                // A separator at the end of each line gives empty cells with no heading.
                boolean isEmpty = cells.get(i) == null || cells.get(i).isBlank();
                if (heading.isBlank() ? !isEmpty && !cells.get(i).equals(row.get(heading)) : !seen.add(heading)) {
                    return MalformedCsvRow.withLostCell(row, cells.toList(), i);
                }
            }
            return row;
        }
    }
}
