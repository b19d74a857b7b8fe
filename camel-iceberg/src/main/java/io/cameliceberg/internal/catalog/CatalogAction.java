package io.cameliceberg.internal.catalog;

/** What we were doing when a catalog or a FileIO failed. It decides the error code, and starts the message. */
public enum CatalogAction {
    CONNECT("open the catalog for"),
    LOAD("load"),
    /** Planning a scan, and reading its files. */
    READ("read"),
    LIST("list"),
    DROP("drop"),
    RENEW_ACCESS("renew the storage credentials of"),
    /** Maintenance, which reads, writes and deletes files. */
    MAINTAIN("maintain"),
    CREATE_NAMESPACE("create the namespace of"),
    CREATE("create"),
    CHANGE_SCHEMA("change the schema of"),
    /** Reading or writing manifests, which goes to the store and not to the catalog. */
    USE_MANIFESTS("prepare a commit to"),
    COMMIT("commit to");

    private final String verb;

    CatalogAction(String verb) {
        this.verb = verb;
    }

    /** The start of a message, such as "Cannot load shop.orders: ". */
    public String cannot(Object table) {
        return "Cannot " + verb + " " + table + ": ";
    }
}
