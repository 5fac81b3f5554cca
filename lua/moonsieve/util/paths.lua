--- The directories in which policies' relative paths and the shipped schemas are resolved.
local library = debug.getinfo(1, "S").source:match("^@(.*)/util/paths%.lua$") or "."

return {
  --- The directory of the policy file that is being loaded, against which its relative paths resolve.
  ---@type string?
  policy_directory = nil,

  --- The directory that holds the shipped `schemas`: share/moonsieve beside share/lua/5.1, or a checkout's root.
  data_directory = library .. (library:find("/5%.1/moonsieve$") and "/../../../moonsieve" or "/../.."),
}
