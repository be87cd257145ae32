"""REDCap, with raw values or with labels."""

from audit.formats.exports.export import Export, Top

_OWN = {"redcap_event_name", "redcap_repeat_instrument", "redcap_survey_identifier", "redcap_data_access_group"}


class Redcap(Export):
    # It stands for the time stamp of a survey that was left unfinished.
    title, missing = "REDCap", ("[not completed]",)

    def starts(self, top: Top) -> bool:
        return top.names[0] == "record_id" or "complete?" in top.names or not _OWN.isdisjoint(top.names)
