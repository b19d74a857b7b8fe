package io.cameliceberg.engines;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** An engine's answer: the rows, and how many data files it planned to open for them. */
record Scan(List<JsonNode> rows, int files) {}
