package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * {@code abfss://container@account.dfs.core.windows.net/path}, or {@code abfss://container/path}.
 *
 * @param host empty in the short form
 */
record AzureLocation(String container, String host, String path) {
    private static final Pattern FORM = Pattern.compile("\\w+://([^/@.]+)(?:@([^/@]+))?(?:/(.*))?", Pattern.DOTALL);
    private static final Pattern ACCOUNT_HOST = Pattern.compile("([a-z0-9]+)\\.(?:.+\\.)?(?:dfs|blob)\\..+");

    static AzureLocation of(String location) {
        Matcher parts = FORM.matcher(location);
        if (!parts.matches()) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot use " + location + ": it names no container. In warehouse or tableLocation, write"
                            + " abfss://container@account.dfs.core.windows.net/path.");
        }
        return new AzureLocation(
                parts.group(1),
                parts.group(2) == null ? "" : parts.group(2),
                parts.group(3) == null ? "" : parts.group(3));
    }

    /** Empty if the host is not an account's, as an emulator's is not. */
    static String accountOf(String host) {
        Matcher account = ACCOUNT_HOST.matcher(host);
        return account.matches() ? account.group(1) : "";
    }
}
