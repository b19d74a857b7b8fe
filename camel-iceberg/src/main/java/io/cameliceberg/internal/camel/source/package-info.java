/**
 * Makes a route's source wait for the commit, and refuses a route in which it cannot. Start at {@link RouteHooks},
 * which hands each route to the adapter of its source before the consumer starts. Each adapter has a subpackage.
 * {@link RoutePaths} tells them which tables the route reaches, and by which steps.
 */
@NullMarked
package io.cameliceberg.internal.camel.source;

import org.jspecify.annotations.NullMarked;
