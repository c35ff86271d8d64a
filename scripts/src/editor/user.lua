-- Does in Neovim what a user would, and exits with 1 unless Neovim shows what the user expects.

local function await(what, has_happened)
  assert(vim.wait(20000, has_happened, 20), 'Neovim shows no ' .. what)
end

local function floating_text()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if vim.api.nvim_win_get_config(window).relative ~= '' then
      return table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true), '\n')
    end
  end
end

local function act()
  await('diagnostic', function() return #vim.diagnostic.get(0) > 0 end)
  local found = vim.diagnostic.get(0)[1]
  local underlined = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
  io.write('diagnostic on ', underlined, ': ', found.message, '\n')
  assert(underlined == 'MADDXrrrr' and found.message:find('did you mean `MADDXrrr`', 1, true), 'the diagnostic is wrong')

  vim.fn.search('LDRXui')
  vim.cmd('normal K')
  await('hover', function() return floating_text() ~= nil end)
  io.write('hover:\n', floating_text(), '\n')
  assert(floating_text():find('load [%0 + 16], 8 bytes', 1, true), 'the hover lacks the access')

  vim.fn.search('%1,')
  vim.lsp.buf.rename('word')
  await('rename', function() return vim.bo.modified end)
  io.write('renamed: ', vim.api.nvim_get_current_line(), '\n')
  vim.cmd('silent write')
end

local succeeded, cause = pcall(act)
if not succeeded then
  io.stderr:write(cause, '\n')
end
vim.cmd(succeeded and 'qall' or 'cquit')
