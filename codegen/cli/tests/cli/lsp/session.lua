-- Opens a file with a misspelt field, takes the quick fix, renames a step, and saves.
local function await(what, condition)
  assert(vim.wait(60000, condition, 10), "timed out waiting for " .. what)
end

vim.cmd.edit(arg[1])
await("a diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})
assert(found.code == "recipe/unknown-field" and marked[1] == "titel", vim.inspect(found))

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
local here = vim.lsp.util.make_position_params(0, "utf-16")
local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", here, 60000))
assert(answer.result[1].label == "title", vim.inspect(answer))

vim.lsp.buf.code_action({ apply = true })
await("the fix", function() return #vim.diagnostic.get(0) == 0 end)

vim.fn.search("find", "b")
vim.lsp.buf.rename("look")
await("the rename", function() return vim.fn.search("look", "nw") > 0 end)
vim.cmd.write()
