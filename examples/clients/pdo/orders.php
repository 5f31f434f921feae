<?php
// Checks PDO against the tables "orders" and "notes", both empty.
// The connection follows PGHOST, PGDATABASE and the like.
declare(strict_types=1);

function expect(string $what, mixed $actual, mixed $expected): void
{
    if ($actual !== $expected) {
        throw new Exception("$what: got " . json_encode($actual) . ", not " . json_encode($expected));
    }
    echo "ok: $what\n";
}

$db = new PDO('pgsql:');
$other = new PDO('pgsql:');
$insert = $db->prepare('INSERT INTO orders (item) VALUES (?)');

$insert->execute(['tea']);
expect('lastInsertId() is the new key', $db->lastInsertId(), '1');

$db->exec('INSERT INTO notes DEFAULT VALUES');
$note = $db->lastInsertId();
$insert->execute(['rye']);
expect('it follows the last table inserted into', [$note, $db->lastInsertId()], ['7000', '2']);
expect("that table's own sequence is untouched", $db->lastInsertId('notes_id_seq'), '7000');

$other->exec("INSERT INTO orders (item) VALUES ('figs')");
expect('each connection has its own', [$db->lastInsertId(), $other->lastInsertId()], ['2', '3']);

$db->exec("INSERT INTO orders (item) VALUES ('oats'), ('salt')");
expect("of several rows, it is the last one's", $db->lastInsertId(), '5');

$db->beginTransaction();
$insert->execute(['mace']);
$inside = $db->lastInsertId();
$db->commit();
expect('it is the same before and after a commit', [$inside, $db->lastInsertId()], ['6', '6']);

$db->exec("INSERT INTO orders VALUES (-1, 'none')");
expect('a supplied key leaves it alone', $db->lastInsertId(), '6');

$db->exec('DISCARD ALL');
$db->exec("INSERT INTO orders (item) VALUES ('dill')");
expect("it works after a pooler's DISCARD ALL", $db->lastInsertId(), '7');
