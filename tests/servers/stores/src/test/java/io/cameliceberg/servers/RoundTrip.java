package io.cameliceberg.servers;

import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.impl.DefaultCamelContext;

/** Writes a row to each endpoint, reads it back and drops the table. It uses only what Camel and the component bring. */
final class RoundTrip {
    private RoundTrip() {}

    public static void main(String[] uris) throws Exception {
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.start();
            ProducerTemplate template = camel.createProducerTemplate();
            for (String uri : uris) {
                try {
                    template.sendBody(uri + "&autoCreate=true", "{\"id\":1}");
                    Object rows = template.requestBody(uri + "&operation=read", "");
                    template.sendBody(uri + "&operation=dropTable&purge=true", "");
                    System.out.println("> " + rows);
                } catch (RuntimeException e) {
                    System.out.println("> " + e.getCause().getMessage());
                    e.printStackTrace();
                }
            }
        }
    }
}
