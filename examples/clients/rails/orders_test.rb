# The same tests on a bigserial column and on an adopted one.
# The connection follows PGHOST, PGDATABASE and the like.
require "active_record"
require "active_record/fixtures"
require "minitest/autorun"
require "tmpdir"

ActiveRecord::Migration.verbose = false
ENV["VERBOSE"] = "false"

class Order < ActiveRecord::Base
end

module OrderTests
  # What "rails db:..." calls.
  Tasks = ActiveRecord::Tasks::DatabaseTasks

  def setup
    recreate_database
    migrate(last_migration)
  end

  def test_create_returns_consecutive_keys
    assert_equal [1, 2, 3], Array.new(3) { create_order }
  end

  def test_insert_all_returns_each_key
    assert_equal [[1], [2]], Order.insert_all!([{ item: "tea" }, { item: "rye" }]).rows
  end

  # Rails turns triggers off while it loads them.
  def test_keys_go_on_above_the_fixtures
    ActiveRecord::FixtureSet.reset_cache
    ActiveRecord::FixtureSet.create_fixtures("fixtures", ["orders"])

    assert_equal ActiveRecord::FixtureSet.identify(:tea) + 1, create_order
  end

  def test_the_table_works_after_truncation
    create_order
    connection.truncate_tables(*connection.tables)
    key = create_order

    assert_equal [key], Order.ids
  end

  def test_a_database_loaded_from_schema_rb_works
    check_schema_round_trip(:ruby)
  end

  def test_a_database_loaded_from_structure_sql_works
    check_schema_round_trip(:sql)
  end

  def test_no_key_of_a_deleted_row_comes_back_across_migrations
    keys = [2, 1, 2].map do |version|
      Order.delete(create_order)
      migrate(version)
      create_order
    end

    assert_equal [2, 4, 6], keys
  end

  def test_later_migrations_can_rename_the_table_and_retype_its_key
    create_order
    connection.rename_table(:orders, :purchases)
    connection.change_column(:purchases, :id, :integer)
    connection.rename_table(:purchases, :orders)
    Order.reset_column_information

    assert_equal 2, create_order
  end

  def test_a_table_that_is_dropped_and_made_again_starts_over
    create_order
    migrate(0)
    migrate(last_migration)

    assert_equal 1, create_order
  end

  private

  def connection = ActiveRecord::Base.connection

  def create_order = Order.create!(item: "figs").id

  def config
    ActiveRecord::DatabaseConfigurations::HashConfig.new(
      "test", "primary", { adapter: "postgresql", database: ENV.fetch("PGDATABASE") }
    )
  end

  def recreate_database
    Tasks.purge(config)
    Order.reset_column_information
  end

  def migrate(version)
    ActiveRecord::MigrationContext.new("migrate", ActiveRecord::SchemaMigration).migrate(version)
    Order.reset_column_information
  end

  def check_schema_round_trip(format)
    Dir.mktmpdir do |directory|
      Tasks.db_dir = directory
      Tasks.dump_schema(config, format)
      recreate_database
      Tasks.load_schema(config, format)
    end

    assert_match default_function, Order.columns_hash["id"].default_function
    test_create_returns_consecutive_keys
    test_keys_go_on_above_the_fixtures
  end
end

class BigserialTest < Minitest::Test
  include OrderTests

  def last_migration = 1

  def default_function = /nextval/
end

class AdoptedTest < Minitest::Test
  include OrderTests

  def last_migration = 2

  def default_function = /skgen/
end
