import java.io.StringReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.postgresql.PGConnection;

/** Checks JDBC against an empty table "orders". The connection follows PGHOST and the like. */
public class Orders {
    static final String INSERT = "INSERT INTO orders (item) VALUES (?)";

    public static void main(String[] arguments) throws Exception {
        var env = System.getenv();
        var url = "jdbc:postgresql://%s:%s/%s?reWriteBatchedInserts=true"
                .formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));

        try (var db = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            // The driver prepares a statement on the server from its fifth use.
            var single = db.prepareStatement(INSERT, Statement.RETURN_GENERATED_KEYS);
            var keys = new ArrayList<Long>();
            for (int n = 0; n < 20; n++) {
                single.setString(1, "tea");
                single.executeUpdate();
                keys.addAll(keysOf(single.getGeneratedKeys()));
            }
            expect("each insert returns its key", keys, 1, 20);

            db.setAutoCommit(false);
            var returning = db.prepareStatement(INSERT, new String[] {"id"});
            runBatch(returning, "rye", 100);
            expect("a batch returns its keys", keysOf(returning.getGeneratedKeys()), 21, 120);

            runBatch(db.prepareStatement(INSERT), "figs", 1000);
            expect("a batch rewritten to multi-row inserts", stored(db, "figs"), 121, 1120);

            db.unwrap(PGConnection.class).getCopyAPI()
                    .copyIn("COPY orders (item) FROM STDIN", new StringReader("oats\n".repeat(80)));
            expect("COPY", stored(db, "oats"), 1121, 1200);
            db.commit();
        }
    }

    static void runBatch(PreparedStatement insert, String item, int rows) throws SQLException {
        for (int n = 0; n < rows; n++) {
            insert.setString(1, item);
            insert.addBatch();
        }
        insert.executeBatch();
    }

    static List<Long> stored(Connection db, String item) throws SQLException {
        var query = db.prepareStatement("SELECT id FROM orders WHERE item = ? ORDER BY id");
        query.setString(1, item);
        return keysOf(query.executeQuery());
    }

    static List<Long> keysOf(ResultSet rows) throws SQLException {
        var keys = new ArrayList<Long>();
        while (rows.next()) {
            keys.add(rows.getLong("id"));
        }
        return keys;
    }

    static void expect(String what, List<Long> keys, long first, long last) {
        if (!keys.equals(LongStream.rangeClosed(first, last).boxed().toList())) {
            throw new AssertionError(what + ": got " + keys + ", not " + first + " to " + last);
        }
        System.out.println("ok: " + what);
    }
}
