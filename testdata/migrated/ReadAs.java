import java.util.*;
import org.apache.paimon.data.*;
import org.apache.paimon.format.*;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.Options;
import org.apache.paimon.types.*;
import org.apache.paimon.utils.JsonSerdeUtil;

/** Takes lines of "file, column, type" and adds to each the values that Paimon reads from that column as that type. */
public class ReadAs {
    public static void main(String[] args) {
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); ) {
            String line = lines.nextLine();
            String[] parts = line.split("\t");
            try {
                DataType type = JsonSerdeUtil.fromJson("\"" + parts[2] + "\"", DataType.class);
                System.out.println(line + "\t" + read(parts[0], parts[1], type));
            } catch (Exception refused) {
                System.out.println(line + "\trefused");
            }
        }
    }

    static String read(String file, String column, DataType type) throws Exception {
        LocalFileIO io = LocalFileIO.create();
        Path path = new Path(new java.io.File(file).getAbsolutePath());
        RowType row = RowType.builder().field(column, type).build();
        FileFormat format = FileFormat.fromIdentifier(file.substring(file.lastIndexOf('.') + 1), new Options());
        InternalRow.FieldGetter getter = InternalRow.createFieldGetter(type, 0);
        List<String> values = new ArrayList<>();
        format.createReaderFactory(row, row, Collections.emptyList())
                .createReader(new FormatReaderContext(io, path, io.getFileSize(path), null, null))
                .forEachRemaining(r -> values.add(String.valueOf(getter.getFieldOrNull(r))));
        return String.join("|", values);
    }
}
