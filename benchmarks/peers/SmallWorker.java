import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.paimon.catalog.*;
import org.apache.paimon.data.*;
import org.apache.paimon.options.Options;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.*;
import org.apache.paimon.table.sink.*;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.utils.JsonSerdeUtil;

/** Java Paimon as small.py's peer, with its catalog's caches on, as they are by default. It builds no Arrow. */
@SuppressWarnings("unchecked")
public class SmallWorker {
    static long rows, checksum, upserts;

    public static void main(String[] args) {
        try {
            serve(JsonSerdeUtil.fromJson(Files.readString(Path.of(args[1])), Map.class));
        } catch (Throwable error) {
            reply(Map.of("error", error + ", from " + error.getCause() + " " + Arrays.toString(error.getSuppressed())));
        }
        System.exit(0);
    }

    static void serve(Map<String, Object> job) throws Exception {
        Map<String, String> s3 = (Map<String, String>) job.get("options");
        Options options = new Options();
        options.set("warehouse", ((String) job.get("warehouse")).replace("s3://", "s3a://"));
        if (!s3.isEmpty()) {
            Map.of("endpoint", s3.get("s3.endpoint"), "endpoint.region", s3.get("s3.region"), "path.style.access", "true",
                    "access.key", s3.get("s3.access-key"), "secret.key", s3.get("s3.secret-key"),
                    "aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
                    "directory.marker.retention", "keep", "fast.upload.buffer", "array")
                .forEach((key, value) -> options.set("hadoop.fs.s3a." + key, value));
        }
        Catalog catalog = CatalogFactory.createCatalog(CatalogContext.create(options));
        Table tiny = catalog.getTable(Identifier.fromString("db.tiny"));
        Table written = catalog.getTable(Identifier.fromString((String) job.get("written")));
        int count = (Integer) job.get("operations");
        reply(Map.of("ways", List.of("upserts", "tiny", "large"), "version", FileStoreTable.class.getPackage().getImplementationVersion()));
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            Object way = JsonSerdeUtil.fromJson(line, Map.class).get("way");
            rows = checksum = 0;
            long start = System.nanoTime();
            if (way.equals("large")) read(catalog.getTable(Identifier.fromString("db.large")));
            if (way.equals("tiny")) for (int i = 0; i < count; i++) read(tiny);
            if (way.equals("upserts")) for (int i = 0; i < count; i++) upsert(written, i, upserts++);
            reply(Map.of("seconds", (System.nanoTime() - start) / 1e9, "rows", rows, "checksum", checksum));
        }
    }

    static void upsert(Table table, long id, long customer) throws Exception {
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        try (BatchTableWrite write = builder.newWrite(); BatchTableCommit commit = builder.newCommit()) {
            write.write(GenericRow.of(id, customer));
            commit.commit(write.prepareCommit());
        }
    }

    static void read(Table table) throws IOException {
        ReadBuilder builder = table.newReadBuilder();
        try (RecordReader<InternalRow> reader = builder.newRead().createReader(builder.newScan().plan())) {
            reader.forEachRemaining(row -> {
                rows++;
                checksum += row.getLong(1);
            });
        }
    }

    static void reply(Map<String, Object> value) {
        System.out.println(JsonSerdeUtil.toFlatJson(value));
    }
}
