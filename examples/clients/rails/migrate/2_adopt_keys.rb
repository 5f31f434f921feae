# Moves every key column to skgen.  Models stay as they are.
class AdoptKeys < ActiveRecord::Migration[6.1]
  def up
    enable_extension "skgen"
    execute "SELECT skgen_adopt_schema('public')"
  end

  def down
    execute "SELECT skgen_release_schema('public')"
  end
end
