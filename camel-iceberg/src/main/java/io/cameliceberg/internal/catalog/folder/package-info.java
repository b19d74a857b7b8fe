/**
 * The Hadoop catalog, for a warehouse on a local disk or in an object store. Start at {@code FolderCatalog}.
 *
 * <p>It has the layout of Iceberg's {@code HadoopCatalog}, and replaces that class. That one needs all of Hadoop's
 * libraries, so {@code HadoopContractTest} fails on it. It also commits by a rename, which outside HDFS replaces a
 * rival's commit.
 */
@NullMarked
package io.cameliceberg.internal.catalog.folder;

import org.jspecify.annotations.NullMarked;
