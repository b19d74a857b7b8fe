package io.cameliceberg.internal.camel.options;

import io.cameliceberg.IcebergConfiguration;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes from an endpoint the options that its way of writing has no use for, and refuses those that it set itself. */
public final class OperationOptions {
    private final IcebergConfiguration options;
    private final IcebergConfiguration inherited;
    private final Operation operation;

    private OperationOptions(IcebergConfiguration options, IcebergConfiguration inherited) {
        this.options = options;
        this.inherited = inherited;
        this.operation = Operation.of(options);
    }

    public static void fit(IcebergConfiguration options, IcebergConfiguration ofComponent) {
        new OperationOptions(options, ofComponent).fit();
    }

    private void fit() {
        if (!operation.hasKeys()) {
            String why = "is for operation=upsert and delete";
            drop("keys", IcebergConfiguration::getKeys, options::setKeys, why);
            drop("orderField", IcebergConfiguration::getOrderField, options::setOrderField, why);
            drop("softDeleteField", IcebergConfiguration::getSoftDeleteField, options::setSoftDeleteField, why);
            drop("deleteMode", IcebergConfiguration::getDeleteMode, options::setDeleteMode, "position", why);
        }
        if (operation != Operation.UPSERT) {
            String why = "is for operation=upsert";
            drop("cdcFormat", IcebergConfiguration::getCdcFormat, options::setCdcFormat, why);
            drop("cdcField", IcebergConfiguration::getCdcField, options::setCdcField, why);
        }
        if (operation != Operation.OVERWRITE) {
            drop(
                    "filter",
                    IcebergConfiguration::getFilter,
                    options::setFilter,
                    "is for operation=overwrite and read; to delete by filter, use overwrite with allowEmpty=true");
        }
        if (operation.overwrites()) {
            fitOverwrite();
        } else {
            drop(
                    "allowEmpty",
                    IcebergConfiguration::isAllowEmpty,
                    options::setAllowEmpty,
                    false,
                    "is for the overwrites");
        }
    }

    private void fitOverwrite() {
        String one = "cannot go with an overwrite, which is one exchange and one snapshot";
        drop("batchCount", IcebergConfiguration::getBatchCount, options::setBatchCount, 0, one);
        drop("batchBytes", IcebergConfiguration::getBatchBytes, options::setBatchBytes, one);
        drop("batchPeriod", IcebergConfiguration::getBatchPeriod, options::setBatchPeriod, one);
        drop("batchCheck", IcebergConfiguration::getBatchCheck, options::setBatchCheck, one);
        drop("batchProcessor", IcebergConfiguration::getBatchProcessor, options::setBatchProcessor, one);
        drop("delivery", IcebergConfiguration::getDelivery, options::setDelivery, "atLeastOnce", one);
        String whole = "cannot go with an overwrite, which would remove the stored row in place of a bad one";
        drop("deadLetterUri", IcebergConfiguration::getDeadLetterUri, options::setDeadLetterUri, whole);
        drop("deadLetterTable", IcebergConfiguration::getDeadLetterTable, options::setDeadLetterTable, whole);
        if (options.getWaitForCommit() == null) {
            options.setWaitForCommit(true);
        }
    }

    private <T> void drop(
            String name, Function<IcebergConfiguration, @Nullable T> get, Consumer<@Nullable T> set, String why) {
        refuse(name, get, null, why);
        set.accept(null);
    }

    private <T> void drop(String name, Function<IcebergConfiguration, T> get, Consumer<T> set, T off, String why) {
        refuse(name, get, off, why);
        set.accept(off);
    }

    private void refuse(String name, Function<IcebergConfiguration, ?> get, @Nullable Object off, String why) {
        Object value = get.apply(options);
        boolean isSet = value != null && !"".equals(value) && !value.toString().equalsIgnoreCase(String.valueOf(off));
        if (isSet && !Objects.equals(value, get.apply(inherited))) {
            throw OptionValues.invalid(name + " " + why + ". The operation is " + operation + ".");
        }
    }
}
