# Completion for kubeloom in PowerShell 7.3 or later.
# After any Set-Alias for it, load it with: kubeloom completion powershell | Out-String | Invoke-Expression

Register-ArgumentCompleter -Native -CommandName @('kubeloom'; (Get-Alias | Where-Object Definition -eq 'kubeloom').Name |
    Where-Object { $_ }) -ScriptBlock {
    param($word, $command, $cursor)

    $typed = @($command.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } |
        ForEach-Object { if ($_.Value -is [string]) { $_.Value } else { $_.Extent.Text } })
    $current = $word.Trim("'", '"')
    $lines = @($null | & kubeloom __complete @typed $current 2>$null)
    if (-not $lines -or $lines[-1] -notmatch '^:(\d+)$') { return }
    $directive = [int]$Matches[1]
    # With no offer, PowerShell goes on to the names of files.
    if ($directive -band (1 -bor 8 -bor 16)) { return }
    if ($lines.Count -eq 1 -and $directive -band 4) { return '' }

    $flag = if ($current -match '^-[^=]*=') { $Matches[0] } else { '' }
    $lines | Select-Object -SkipLast 1 | ForEach-Object {
        $name, $description = $_ -split "`t", 2
        $text = $flag + $name
        if ($text -notmatch '^[\w.:/=-]+$') {
            $text = "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($text) + "'"
        }
        [Management.Automation.CompletionResult]::new($text, $name, 'ParameterValue', $description ?? $name)
    }
}
