/**
 * Compaction, snapshot expiry and the removal of orphan files. Start with {@code Maintenance}, which runs them on
 * demand and after commits. {@code AutoMaintenance} decides what is due; {@code Compaction}, {@code SnapshotExpiry} and
 * {@code OrphanRemoval} do the work. No file is deleted before {@code ReachableFiles} has shown that no snapshot holds
 * it.
 *
 * <p>Retypes and {@code operation=alter} are here too. Start with {@code Alteration}, which plans one, and then
 * {@code TableRewrite}, which rewrites the files and commits them with the schema.
 */
@NullMarked
package io.cameliceberg.internal.maintenance;

import org.jspecify.annotations.NullMarked;
