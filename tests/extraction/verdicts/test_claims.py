import pytest

from previewbot.extraction import Answer, extract

SITE = "https://gull.example"
LINK = f"{SITE}/stories/ferry"
TEXT = "<p>The ferry will run again from Monday, now that the landing stage has been raised by a metre.</p>"
ARTICLE = f"<article>{TEXT * 2}</article>"
MENU = "<nav>" + "<a href=/a><b>Timetables and fares for the summer</b></a>" * 60 + "</nav>"
THEME = "<title>Gull</title><meta name=description content='Ferries and tides.'>" + MENU


NOTICES = {
    "not_found": """
        Hmm, I’m afraid that link doesn’t exist
        The posting you wanted has been deleted by its author
        لم نتمكن من العثور على الصفحة المطلوبة
        Hledaný článek bohužel neexistuje
        Den gesuchten Beitrag konnten wir leider nicht finden
        No hemos podido encontrar la página que buscas
        مطلب درخواستی شما وجود ندارد
        L'annonce que vous cherchez n'existe plus
        A keresett cikk nem létezik
        Artikel yang Anda cari tidak ditemukan
        L'articolo che cerchi non esiste più
        お探しの記事は見つかりませんでした
        요청하신 게시물이 존재하지 않습니다
        We konden dit bericht helaas niet vinden
        Szukany artykuł nie istnieje
        Não encontramos o artigo que procura
        Anuntul cautat nu mai exista
        Мы не смогли найти статью, которую вы искали
        Vi kunde tyvärr inte hitta sidan
        Aradığınız ilan artık mevcut değil
        Статтю, яку ви шукаєте, не знайдено
        Bài viết bạn tìm không tồn tại
        您要找的文章不存在
    """,
    "unavailable": """
        Sorry, but this board is currently unavailable
        Our site is having technical problems
        Wegen Wartung vorübergehend geschlossen
        Tijdelijk niet bereikbaar wegens onderhoud
        Магазин временно закрыт на техническое обслуживание
        Fel i databasen
        Erreur interne du serveur
        本网站暂时无法访问
    """,
    "login_required": """
        You must be signed in to read this article
        Inicia sesión para ver este contenido
        Anmeldung erforderlich
        Mot de passe requis
        この記事を閲覧するにはログインしてください
    """,
}


@pytest.mark.parametrize(
    ("notice", "status"),
    [(line.strip(), status) for status in NOTICES for line in NOTICES[status].strip().splitlines()],
)
def test_a_notice_in_its_own_words_counts_only_on_a_page_with_nothing_else(notice, status):
    def status_of(html):
        verdict = extract(html, LINK, answer=Answer(200, {}, LINK)).verdict
        return verdict and verdict.status

    alone = [
        f"{THEME}<h1>{notice}</h1>",
        f"{THEME}<h1>Oops!</h1><p>{notice}</p>",
        f"<title>Gull</title><p>{notice}</p>",
    ]
    others = [f"{THEME}<h1>Ferry</h1><p>{notice}</p>", f"{THEME}<h1>{notice}</h1><time>3 May</time>{ARTICLE}"]
    assert [status_of(html) for html in alone + others] == [status] * 3 + [None] * 2
