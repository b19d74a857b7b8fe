/**
 * Files in object stores: {@link io.cameliceberg.internal.storage.StoreFileIO} picks the cloud by a location's
 * scheme. The SDKs are optional, so only the classes named after a cloud may use one.
 */
@NullMarked
package io.cameliceberg.internal.storage;

import org.jspecify.annotations.NullMarked;
