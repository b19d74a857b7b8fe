package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Tokens;

/** Takes a time of day with no offset. Digits finer than a microsecond are dropped. */
final class TimeWriter extends NumberColumnWriter {
    TimeWriter(Site site) {
        super(site);
    }

    @Override
    boolean write(Tokens row, int value, int repetition) {
        TemporalParser moment = state.moment;
        if (!moment.readTimeOfDay(row, value)) {
            return false;
        }
        column.add(repetition, moment.secondOfDay * 1_000_000L + moment.nano / 1000);
        return true;
    }
}
