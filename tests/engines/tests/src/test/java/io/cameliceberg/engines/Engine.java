package io.cameliceberg.engines;

/**
 * Another reader of Iceberg tables.
 *
 * <p>Every engine spells values alike, in a form that the endpoint also takes, so a test expects back the very JSON
 * that it sent. Null fields of structs are left out. Times have all the digits of their precision, and a timestamptz
 * ends in {@code Z}. Decimals are text at their scale, bytes are Base64, floats are widened to doubles, and {@code NaN}
 * and the infinities are text.
 */
enum Engine {
    PYICEBERG,
    SPARK
}
