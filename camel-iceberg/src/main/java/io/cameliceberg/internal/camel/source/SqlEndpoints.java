package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.format.objects.JdbcColumns;
import java.beans.PropertyDescriptor;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.component.sql.DefaultRowMapperFactory;
import org.apache.camel.component.sql.DefaultSqlEndpoint;
import org.apache.camel.component.sql.RowMapperFactory;
import org.apache.camel.spi.InterceptSendToEndpoint;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.BeanPropertyRowMapper;
import org.springframework.jdbc.core.ColumnMapRowMapper;
import org.springframework.jdbc.core.RowMapper;

/**
 * Makes Camel's {@code sql:} endpoints read their rows with {@link JdbcColumns}, unless they have a row mapper of the
 * user's. It takes every such endpoint, since a query's rows can reach a table by ways that no route shows. Other steps
 * still get the driver's own objects or, for a timestamp, an equal one.
 */
public final class SqlEndpoints extends LifecycleStrategySupport {
    private SqlEndpoints() {}

    public static void watch(CamelContext context) {
        SqlEndpoints watcher = new SqlEndpoints();
        context.addLifecycleStrategy(watcher);
        context.getEndpoints().forEach(watcher::onEndpointAdd);
    }

    @Override
    public void onEndpointAdd(Endpoint endpoint) {
        if (endpoint instanceof InterceptSendToEndpoint intercepted) {
            onEndpointAdd(intercepted.getOriginalEndpoint());
        } else if (endpoint.getClass().getName().equals("org.apache.camel.component.sql.SqlEndpoint")) {
            RowMappers.install(endpoint);
        }
    }

    /** Loaded only where camel-sql is present. */
    private static final class RowMappers implements RowMapperFactory {
        static void install(Endpoint endpoint) {
            DefaultSqlEndpoint sql = (DefaultSqlEndpoint) endpoint;
            RowMapperFactory present = sql.getRowMapperFactory();
            if (present == null || present.getClass() == DefaultRowMapperFactory.class) {
                sql.setRowMapperFactory(new RowMappers());
            }
        }

        @Override
        public RowMapper<?> newColumnRowMapper() {
            JdbcColumns columns = new JdbcColumns();
            return new ColumnMapRowMapper() {
                @Override
                protected @Nullable Object getColumnValue(ResultSet row, int column) throws SQLException {
                    return columns.exact(row, column, super.getColumnValue(row, column));
                }
            };
        }

        @Override
        public RowMapper<?> newBeanRowMapper(Class<?> mappedClass) {
            return beans(mappedClass);
        }

        private static <T> RowMapper<T> beans(Class<T> type) {
            JdbcColumns columns = new JdbcColumns();
            return new BeanPropertyRowMapper<>(type) {
                @Override
                protected @Nullable Object getColumnValue(ResultSet row, int column, PropertyDescriptor property)
                        throws SQLException {
                    return columns.exact(row, column, super.getColumnValue(row, column, property));
                }
            };
        }
    }
}
