package io.cameliceberg.internal.camel.options;
/**
 * The values of the options that have a closed choice, where no lower package has an enum for them.
 * {@link OptionValues#choice} matches {@code atLeastOnce} to {@code AT_LEAST_ONCE}.
 */
public final class Choices {
    public enum Guarantee {
        AT_LEAST_ONCE,
        EXACTLY_ONCE
    }

    enum CdcFormat {
        DEBEZIUM
    }

    enum DeleteMode {
        POSITION,
        EQUALITY
    }

    enum EpochUnit {
        SECONDS(0),
        MILLIS(3),
        MICROS(6),
        NANOS(9);

        final int fractionDigits;

        EpochUnit(int fractionDigits) {
            this.fractionDigits = fractionDigits;
        }
    }

    /** Of {@code onDataLoss}. */
    enum FailOrSkip {
        FAIL,
        SKIP
    }

    enum NumberInference {
        AUTO,
        DOUBLE
    }

    enum OnTypeMismatch {
        REJECT,
        RESCUE
    }

    enum StartFrom {
        EARLIEST,
        LATEST
    }

    enum TableNaming {
        EXACT,
        NORMALIZE
    }

    private Choices() {}
}
