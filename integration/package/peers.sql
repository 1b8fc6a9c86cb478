-- Follows exercise.sql, in a session that also has Delta and Iceberg. Rows go through all three.
CREATE TABLE spark_catalog.default.in_delta USING delta AS SELECT * FROM winnow.db.events;
DELETE FROM spark_catalog.default.in_delta WHERE user_id = 'u3';
DESCRIBE HISTORY spark_catalog.default.in_delta LIMIT 1; --> operation=DELETE

CREATE TABLE iceberg.db.events USING iceberg AS SELECT * FROM spark_catalog.default.in_delta;
ALTER TABLE iceberg.db.events WRITE ORDERED BY id;
CALL iceberg.system.expire_snapshots(table => 'db.events'); --> deleted_data_files_count=0

CREATE TABLE winnow.db.back USING winnow AS SELECT * FROM iceberg.db.events;
SELECT count(id) AS n FROM winnow.db.back; --> n=180
