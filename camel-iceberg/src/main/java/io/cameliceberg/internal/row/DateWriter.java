package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;

/** Takes a date with no time. */
final class DateWriter extends NumberColumnWriter {
    DateWriter(Site site) {
        super(site);
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        TemporalParser moment = state.moment;
        if (moment.read(row, value) != Kind.DATE || !TimestampWriter.inRange(moment.localSeconds())) {
            return false;
        }
        column.add(repetition, moment.epochDay);
        return true;
    }

    @Override
    String remedy(Tokens row, int value) {
        return row.kind(value) == Kind.TEXT && state.moment.read(row, value) == null
                ? (state.options.times().date() == null ? "dateFormat" : "a dateFormat that reads it")
                : "";
    }
}
