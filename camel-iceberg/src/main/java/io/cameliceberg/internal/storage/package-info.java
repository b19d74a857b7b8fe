/**
 * Reads and writes files, on the local disk and in S3, GCS and ADLS. Start at {@link
 * io.cameliceberg.internal.storage.StoreFileIO}, which picks the store by a location's scheme.
 *
 * <p>Iceberg's FileIOs do the work wherever they pass our tests. Each class that replaces one of Iceberg's says how
 * that one fails, and in which test. The cloud SDKs are optional, so only the classes that are named after a cloud may
 * use one.
 *
 * <p>The catalog package shares three classes from here: {@code Secrets}, {@code LibraryFailure} and {@code
 * CredentialCache}.
 */
@NullMarked
package io.cameliceberg.internal.storage;

import org.jspecify.annotations.NullMarked;
