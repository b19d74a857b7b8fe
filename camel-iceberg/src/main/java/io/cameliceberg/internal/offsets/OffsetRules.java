package io.cameliceberg.internal.offsets;

/**
 * What an endpoint does when its source's offsets and its table disagree.
 *
 * @param replays whether records land again after someone has moved the group's offset back
 * @param skipsLoss whether lost records are only logged, as with {@code onDataLoss=skip}
 */
public record OffsetRules(boolean replays, boolean skipsLoss) {}
