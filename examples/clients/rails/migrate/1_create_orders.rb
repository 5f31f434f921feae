# The table as Rails makes it, with a bigserial key.
class CreateOrders < ActiveRecord::Migration[6.1]
  def change
    create_table :orders do |t|
      t.text :item, null: false
    end
  end
end
