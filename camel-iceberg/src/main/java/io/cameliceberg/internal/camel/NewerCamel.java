package io.cameliceberg.internal.camel;

import java.io.File;
import java.util.Objects;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Processor;
import org.apache.camel.WrappedFile;
import org.apache.camel.spi.ContextServicePlugin;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.util.URISupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls that early releases of Camel 4 lack, each with what is done there instead. */
public final class NewerCamel {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");

    public abstract static class PollConsumer extends ScheduledPollConsumer {
        public PollConsumer(Endpoint endpoint, Processor processor) {
            super(endpoint, processor);
        }

        protected final void markReady() {
            try {
                forceConsumerAsReady();
            } catch (NoSuchMethodError older) {
                LOG.trace("In this version of Camel, a consumer is ready only after its first poll");
            }
        }
    }

    /** Camel loads this into each context as it starts. Public only for that; not API. */
    public static final class ContextPlugin implements ContextServicePlugin {
        @Override
        public void load(CamelContext context) {
            context.addLifecycleStrategy(new ComponentLoader());
        }
    }

    private NewerCamel() {}

    public static void addSanitizeKeywords(String keywords) {
        try {
            URISupport.addSanitizeKeywords(keywords);
        } catch (NoSuchMethodError older) {
            LOG.info("This version of Camel shows {} in the URIs that it logs. Set them on the component.", keywords);
        }
    }

    public static void addSensitiveKeywords(CamelContext context, String keywords) {
        try {
            String known = Objects.requireNonNullElse(
                    context.getCamelContextExtension().getAdditionalSensitiveKeywords(), "");
            if (!known.contains(keywords)) {
                context.getCamelContextExtension()
                        .setAdditionalSensitiveKeywords(known.isEmpty() ? keywords : known + "," + keywords);
            }
        } catch (NoSuchMethodError older) {
            LOG.info("This version of Camel shows our secret options in its start-up summary. Set"
                    + " camel.main.autoConfigurationLogSummary=false.");
        }
    }

    /** Takes an Object, which picks the overload that every release has. */
    public static void startService(Object service) {
        ServiceHelper.startService(service);
    }

    public static void stopService(Object service) {
        ServiceHelper.stopService(service);
    }

    /** Zero if it is not known. */
    public static long length(WrappedFile<?> file) {
        try {
            return file.getFileLength();
        } catch (NoSuchMethodError older) {
            return file.getFile() instanceof File local ? local.length() : 0;
        }
    }
}
