package io.cameliceberg.internal.syntax;

import static io.cameliceberg.internal.syntax.PartitioningTest.SCHEMA;
import static io.cameliceberg.internal.syntax.Refusals.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;

class SortingTest {
    @Test
    void bindsDirectionsNullOrdersAndTransforms() {
        Sorting sorting = Sorting.parse("Who.name, day(ts) DESC, bucket(4, id) asc nulls last, ts desc NULLS FIRST");

        assertThat(sorting.bind(SCHEMA, "shop.orders"))
                .isEqualTo(SortOrder.builderFor(SCHEMA)
                        .asc("who.name")
                        .desc(Expressions.day("ts"))
                        .asc(Expressions.bucket("id", 4), NullOrder.NULLS_LAST)
                        .desc("ts", NullOrder.NULLS_FIRST)
                        .build());
        assertThat(sorting.timeSources()).containsExactly(List.of("ts"));
    }

    @Test
    void blankTextIsUnsorted() {
        assertThat(Sorting.parse("").bind(SCHEMA, "shop.orders").isUnsorted()).isTrue();
    }

    @Test
    void saysWhereAndWhyTextIsRefused() {
        assertRefusal(() -> Sorting.parse("id down")).contains("sortOrder=id down at position 4");
        assertRefusal(() -> Sorting.parse("id asc desc")).contains("position 8");
        assertRefusal(() -> Sorting.parse("id nulls")).contains("'first' or 'last'");
        assertRefusal(() -> Sorting.parse("id, ID desc")).contains("ID appears twice");
        assertRefusal(() -> Sorting.parse("void(id)")).contains("orders nothing");
    }

    @Test
    void refusesWhatTheSchemaCannotServe() {
        assertRefusal(() -> Sorting.parse("at").bind(SCHEMA, "shop.orders"))
                .endsWith("Cannot sort by at: no column at in shop.orders");
        assertRefusal(() -> Sorting.parse("tags").bind(SCHEMA, "shop.orders")).contains("tags is a list");
    }
}
