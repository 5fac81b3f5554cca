local utf8 = require("moonsieve.util.utf8")

describe("utf8.shorten", function()
  it("keeps as many whole characters as fit", function()
    local text, kept = "aé日🙂b", {}
    for most = 0, #text do
      kept[most + 1] = utf8.truncate(text, most)
    end
    assert.equal(
      "... a... a... aé... aé... aé... aé日... aé日... aé日... aé日... aé日🙂... aé日🙂b",
      table.concat(kept, " ")
    )
  end)
end)
