-- A star schema, filled by four loaders at once.  One fails, and the load is run
-- again.  The loaders are further psql processes, started through the shell.
\set ON_ERROR_STOP on

SELECT skgen_create('product'), skgen_create('customer'), skgen_create('sale', partitions => 4);

CREATE TABLE product (
    product_key bigint PRIMARY KEY DEFAULT skgen_next('product', 0),
    sku text NOT NULL UNIQUE);

-- Type 2: a row for each version.  The partial index is the natural key, so
-- skgen_map finds the current version, or adds one for a customer not yet known.
CREATE TABLE customer (
    customer_key bigint PRIMARY KEY DEFAULT skgen_next('customer', 0),
    account int NOT NULL,
    city text,
    valid_from date NOT NULL DEFAULT '-infinity',
    valid_to date);
CREATE UNIQUE INDEX ON customer (account) WHERE valid_to IS NULL;

-- Each loader draws from its own partition, and so writes to its own table.
CREATE TABLE sale (
    sale_key bigint PRIMARY KEY,
    day date NOT NULL,
    product_key bigint NOT NULL REFERENCES product,
    customer_key bigint NOT NULL REFERENCES customer,
    quantity int NOT NULL CHECK (quantity > 0))
PARTITION BY RANGE (sale_key);
SELECT skgen_create_partitions('sale', 'sale');

CREATE TABLE staged_sale (receipt int, day date, sku text, account int, quantity int);
CREATE TABLE finished_load (day date, loader int, backend int DEFAULT pg_backend_pid(), PRIMARY KEY (day, loader));

-- Ends a customer's current version and starts another, if the city has changed.
CREATE PROCEDURE move_customer(who int, new_city text, since date) LANGUAGE sql AS $$
    UPDATE customer SET valid_to = since
    WHERE account = who AND valid_to IS NULL AND city IS DISTINCT FROM new_city;
    INSERT INTO customer (account, city, valid_from) VALUES (who, new_city, since)
    ON CONFLICT (account) WHERE valid_to IS NULL DO NOTHING;
$$;

CREATE PROCEDURE load_sales(load_day date, share int) LANGUAGE plpgsql AS $$
BEGIN
    -- All loaders add new dimension rows in the same order, so none can deadlock.
    PERFORM count(skgen_map('product', 'product_key', sku))
    FROM (SELECT DISTINCT sku FROM staged_sale WHERE day = load_day AND receipt % 4 = share ORDER BY sku) AS skus;
    PERFORM count(skgen_map('customer', 'customer_key', account))
    FROM (SELECT DISTINCT account FROM staged_sale WHERE day = load_day AND receipt % 4 = share ORDER BY account) AS accounts;
    COMMIT;

    -- The facts commit together with the note that they are loaded.
    INSERT INTO finished_load VALUES (load_day, share) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        INSERT INTO sale
        SELECT skgen_next('sale', share), day, skgen_map('product', 'product_key', sku),
               skgen_map('customer', 'customer_key', account), quantity
        FROM staged_sale WHERE day = load_day AND receipt % 4 = share;
    END IF;
END
$$;

-- The loaders connect as this session did.
\setenv PGHOST :HOST
\setenv PGPORT :PORT
\setenv PGUSER :USER
\setenv PGDATABASE :DBNAME
\setenv LOAD 'for share in 0 1 2 3; do psql -Xqc "CALL load_sales(''$DAY'', $share)" & done; wait'

-- Two days of 10,000 receipts.  Every loader meets every product and customer.
INSERT INTO staged_sale
SELECT n, date '2024-05-01' + n / 10000, 'sku-' || n * 7 % 201, n * 13 % 501, 1 + n % 3
FROM generate_series(0, 19999) AS n;

CALL move_customer(7, 'Lyon', '2024-05-01');
\setenv DAY 2024-05-01
\! sh -c "$LOAD"

-- On the second day a customer has moved, and a bad receipt stops loader 2.
CALL move_customer(7, 'Porto', '2024-05-02');
UPDATE staged_sale SET quantity = 0 WHERE receipt = 15002;
\setenv DAY 2024-05-02
\! sh -c "$LOAD"
SELECT count(*) AS sales_after_failure FROM sale;

-- Mend it and run everything again.  Nothing is loaded twice, and no dimension
-- row changes its key.  The keys that the failed loader drew stay unused.
UPDATE staged_sale SET quantity = 3 WHERE receipt = 15002;
CALL move_customer(7, 'Porto', '2024-05-02');
\! sh -c "$LOAD"
SELECT count(*) AS sales_after_rerun FROM sale;

SELECT day, city, count(*) AS sales
FROM sale JOIN customer USING (customer_key) WHERE account = 7
GROUP BY day, customer_key, city ORDER BY day;
