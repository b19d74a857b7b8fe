package io.cameliceberg.internal.format.registry;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Avro schemas, and values encoded by Avro's own writer. Single quotes stand for double ones. */
final class AvroSamples {
    static final String ORDER = record("Order", """
            {'name':'id','type':'int'},
            {'name':'paid','type':'boolean'},
            {'name':'weight','type':'float'},
            {'name':'rate','type':'double'},
            {'name':'note','type':'string'},
            {'name':'total','type':{'type':'bytes','logicalType':'decimal','precision':12,'scale':2}},
            {'name':'wide','type':{'type':'bytes','logicalType':'decimal','precision':64,'scale':1}},
            {'name':'free','type':{'type':'bytes','logicalType':'big-decimal'}},
            {'name':'ts','type':{'type':'long','logicalType':'timestamp-millis'}},
            {'name':'local','type':{'type':'long','logicalType':'local-timestamp-micros'}},
            {'name':'due','type':{'type':'int','logicalType':'date'}},
            {'name':'slot','type':{'type':'int','logicalType':'time-millis'}},
            {'name':'key','type':{'type':'string','logicalType':'uuid'}},
            {'name':'trace','type':{'type':'fixed','name':'Trace','size':16,'logicalType':'uuid'}},
            {'name':'code','type':{'type':'fixed','name':'Code','size':2}},
            {'name':'state','type':{'type':'enum','name':'State','symbols':['NEW','SENT']}},
            {'name':'counts','type':{'type':'map','values':'long'}},
            {'name':'tags','type':{'type':'array','items':'string'}},
            {'name':'refund','type':['null',{'type':'record','name':'Refund','fields':[
              {'name':'on','type':{'type':'int','logicalType':'date'}}]}]},
            {'name':'either','type':['null','long','string']}""");

    static final String ORDER_VALUE = """
            {'id':7,'paid':true,'weight':0.1,'rate':2.5,'note':'çay','total':'\\u00fb.','wide':'\\u000f',
             'free':'\\u0002\\u0019\\u0002','ts':1700000000123,'local':1700000000000001,'due':19000,'slot':3600001,
             'key':'123e4567-e89b-12d3-a456-426614174000','trace':'0000000011111111','code':'ab','state':'SENT',
             'counts':{'a':1},'tags':['x','y'],'refund':null,'either':{'string':'12'}}""";

    static final String CHAIN = record("Link", "{'name':'n','type':'int'},{'name':'next','type':['null','Link']}");

    private AvroSamples() {}

    static String record(String name, String fields) {
        return ("{'type':'record','name':'" + name + "','fields':[" + fields + "]}").replace('\'', '"');
    }

    /** @param json the value in Avro's JSON encoding */
    static byte[] encode(String json, String... schemas) throws IOException {
        Schema.Parser parser = new Schema.Parser();
        Schema schema = null;
        for (String text : schemas) {
            schema = parser.parse(text);
        }
        Object datum = new GenericDatumReader<>(schema)
                .read(null, DecoderFactory.get().jsonDecoder(schema, json.replace('\'', '"')));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        // It writes arrays and maps as blocks with a size, the rarer of the two forms.
        Encoder encoder = EncoderFactory.get().blockingBinaryEncoder(bytes, null);
        new GenericDatumWriter<>(schema).write(datum, encoder);
        encoder.flush();
        return bytes.toByteArray();
    }
}
