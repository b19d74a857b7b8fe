package io.cameliceberg.cdc;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Seeded changes to the table {@code orders}, over few enough keys that each is changed again and again. */
final class Workload {
    private static final int KEYS = 400;

    private final Database database;
    private final Random random = new Random(Long.getLong("cdc.seed", 6));
    private String column = "qty";
    private String literal = "%s";
    private int changes;

    Workload(Database database) {
        this.database = database;
        database.run(
                "create table orders (id bigint primary key, qty int, state text not null)",
                IntStream.range(0, KEYS / 2)
                        .mapToObj(id -> "(%s, %s, 'read')".formatted(id, id))
                        .collect(Collectors.joining(", ", "insert into orders values ", "")));
    }

    void addColumn() {
        database.run("alter table orders add column grade int");
        column = "grade";
        literal = "%s";
    }

    /** Changes the type of {@code qty}, whose next values have this form, as in {@code '%s pieces'}. */
    void retype(String alter, String form) {
        database.run(alter);
        column = "qty";
        literal = form;
    }

    /** Transactions of five changes each. Every value is new, so that a change that is lost or reordered shows. */
    void change(int count) {
        for (int end = changes + count; changes < end; ) {
            List<String> transaction = new ArrayList<>();
            for (int i = 0; i < 5; i++) {
                transaction.add(statement(random.nextInt(KEYS), ++changes));
            }
            database.commit(transaction);
        }
    }

    private String statement(int id, int value) {
        String given = literal.replace("%s", Integer.toString(value));
        return switch (random.nextInt(10)) {
            case 0, 1, 2 ->
                database.unlessPresent(
                        "insert into orders (id, %s, state) values (%s, %s, 'new')".formatted(column, id, given));
            case 3, 4 -> "delete from orders where id = " + id;
            case 5 -> "update orders set id = %s where id = %s".formatted(KEYS + value, id);
            default -> "update orders set %s = %s, state = 'changed' where id = %s".formatted(column, given, id);
        };
    }
}
