package io.cameliceberg.internal.maintenance;

import io.cameliceberg.internal.row.ValueFormats;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import io.cameliceberg.internal.syntax.Exclusions;
import io.cameliceberg.internal.syntax.Partitioning;
import io.cameliceberg.internal.syntax.Renames;
import io.cameliceberg.internal.syntax.Sorting;
import java.util.List;
import java.util.Map;

/** What {@code operation=alter} is to make a table agree with. Whatever these do not name stays as it is. */
public record AlterOptions(
        List<ColumnDeclaration> columns,
        Renames renames,
        Exclusions exclusions,
        Partitioning partitioning,
        Sorting sorting,
        Map<String, String> properties,
        ValueFormats formats,
        boolean dryRun) {}
