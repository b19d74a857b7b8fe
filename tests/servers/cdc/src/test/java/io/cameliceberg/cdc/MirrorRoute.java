package io.cameliceberg.cdc;

import org.apache.camel.main.Main;

/** Runs a YAML route until it is killed. The arguments are its file, and properties as {@code name=value}. */
final class MirrorRoute {
    private MirrorRoute() {}

    public static void main(String[] arguments) throws Exception {
        Main camel = new Main();
        camel.configure().withRoutesIncludePattern("file:" + arguments[0]);
        for (int i = 1; i < arguments.length; i++) {
            String[] property = arguments[i].split("=", 2);
            camel.addOverrideProperty(property[0], property[1]);
        }
        camel.start();
        // The input ends if the test's process dies.
        System.in.readAllBytes();
        camel.stop();
    }
}
