import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.paimon.catalog.*;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.options.Options;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.*;
import org.apache.paimon.table.sink.*;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.utils.JsonSerdeUtil;

/** Java Paimon as lookup.py's peer. Each request upserts the next table of rows, which is in memory before the clock starts. */
@SuppressWarnings("unchecked")
public class LookupWorker {
    public static void main(String[] args) throws Exception {
        Map<String, Object> job = JsonSerdeUtil.fromJson(Files.readString(Path.of(args[1])), Map.class);
        Catalog catalog = CatalogFactory.createCatalog(CatalogContext.create(new Options(Map.of("warehouse", (String) job.get("warehouse")))));
        FileStoreTable table = (FileStoreTable) catalog.getTable(Identifier.fromString((String) job.get("name")));
        reply(Map.of("ways", List.of("rows"), "version", FileStoreTable.class.getPackage().getImplementationVersion()));
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        IOManager io = IOManager.create((String) job.get("scratch"));
        TableWriteImpl<?> write = null;
        for (int round = 0; in.readLine() != null; round++) {
            List<InternalRow> rows = rowsOf(catalog.getTable(Identifier.create("db", "rows" + round)));
            long start = System.nanoTime();
            if (write == null) write = table.newWrite("benchmark").withIOManager(io);
            for (InternalRow row : rows) write.write(row);
            try (TableCommitImpl commit = table.newCommit("benchmark")) {
                commit.commit(round, write.prepareCommit(true, round));
            }
            if (!(Boolean) job.get("keeps_writer")) {
                write.close();
                write = null;
            }
            reply(Map.of("seconds", (System.nanoTime() - start) / 1e9));
        }
        System.exit(0);
    }

    static List<InternalRow> rowsOf(Table table) throws IOException {
        List<InternalRow> rows = new ArrayList<>();
        InternalRowSerializer serializer = new InternalRowSerializer(table.rowType());
        ReadBuilder builder = table.newReadBuilder();
        try (RecordReader<InternalRow> reader = builder.newRead().createReader(builder.newScan().plan())) {
            reader.forEachRemaining(row -> rows.add(serializer.toBinaryRow(row).copy()));
        }
        return rows;
    }

    static void reply(Map<String, Object> value) {
        System.out.println(JsonSerdeUtil.toFlatJson(value));
    }
}
